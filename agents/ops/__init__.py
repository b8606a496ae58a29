"""Running an installation: backups, the doctor, metrics, the demo shop, archiving and offboarding."""
