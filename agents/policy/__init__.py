"""What an agent may do, as pure functions of its rules. No Django."""
