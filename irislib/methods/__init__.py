"""Recognition methods: from a segmented eye to a template, and from templates to distances."""
