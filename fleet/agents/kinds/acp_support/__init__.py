"""What the provider of kind `acp` is made of."""
