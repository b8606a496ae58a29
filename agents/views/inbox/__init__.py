"""The Inbox: the list of conversations, the open thread, and the requests that wait for staff."""
