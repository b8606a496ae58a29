"""Language models behind one interface. `choice.model_for` picks an agent's."""
