"""Worked answers to the exercises of notebook 03."""

# %% Exercise 1
# Rings are 5 wide, so the kept ones run from 25-30 to 70-75. The wedge's angle cancels.
area_ratio = (75**2 - 70**2) / (30**2 - 25**2)


# %% Exercise 2
# An iris code does the same with much finer steps. The price: strangers get many tries too.
def turn_proof_distance(a, b):
    return min(np.abs(a - np.roll(b, shift, axis=1)).mean() for shift in range(b.shape[1]))


# %% Exercise 3
# Compare with the 12 × 18 line of the sweep. A difference of an image or two is not evidence.
limbus_crr = irislib.evaluate(data, irislib.ArpSdh(centre="limbus")).crr
