"""What scores the options of a prompt: the encoder, the letter read-out, and two baselines."""
