"""Worked solutions for 08_beyond_the_papers. Each block replaces one exercise's cell."""

# %% Exercise 1
# A stranger stays unnamed only if every one of the comparisons rejects them. That leaves a door
# which lets in 63 strangers out of 100, built from a matcher that errs once in 10,000.
fpir = 1 - (1 - 1e-4) ** 10_000

# %% Exercise 2
# Only the 9 probes on which the methods disagree count. One method wins all of them, or all but
# one, in 1 + 9 of the 2⁹ equally likely ways, and either method could be that one.
p_value = 2 * (1 + 9) / 2**9


# %% Exercise 3
class LocalBinaryPatterns:
    """Histograms of local binary patterns in 2 × 16 cells of the unwrapped iris."""

    def encode(self, image, eye):
        strip, usable = unwrap(luminance(image), eye, 32, 256)
        patterns = local_binary_pattern(strip.astype(np.uint8), 8, 3, "nri_uniform").astype(int)
        rows, columns = np.indices(patterns.shape)
        cell = rows // 16 * 16 + columns // 16
        counts = np.bincount((59 * cell + patterns)[usable], minlength=32 * 59).reshape(32, 59)
        # The square root keeps a few common patterns from deciding the distance.
        return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).ravel()

    def enrol(self, templates, labels):
        return NearestNeighbour.fit(templates, labels, "manhattan", scaling="none")


yours = LocalBinaryPatterns()
