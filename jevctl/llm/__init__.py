"""Large models: what a chat is made of, logs of chats, and clients for the APIs."""
