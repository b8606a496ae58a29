"""`make chaos`: customers order while Keepword's parts are killed, and then the records are checked."""
