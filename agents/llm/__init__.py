"""Language models behind one interface. `choice.AgentModel` picks and calls an agent's model."""
