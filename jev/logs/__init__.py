"""Making decisions from what others recorded: an agent's chats, BFCL and When2Call."""
