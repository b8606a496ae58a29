"""The pages that belong to no other app: accounts, shop settings and the system."""
