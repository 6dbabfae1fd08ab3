"""Who is this? One probe against a gallery of many eyes."""
