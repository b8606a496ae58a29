"""Each agent's sandbox: two back ends behind `base.Backend`, and one life cycle over both."""
