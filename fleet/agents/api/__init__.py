"""The built-in agent, for any OpenAI-compatible or Anthropic endpoint."""
