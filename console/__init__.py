"""The base of every app: settings, shops and their members, access control, and the embedded stack."""
