"""Events that need attention, and the outbox that sends them to people and programs."""
