"""What every app stands on: settings, shops and people, access, and the embedded stack."""
