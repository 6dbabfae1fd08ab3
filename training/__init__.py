"""Makes and measures the weights of the `auto` segmenter. See docs/model-card.md."""
