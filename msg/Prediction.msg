# Where one hand is expected to be at each of H steps ahead. The arrays are flat, which makes them cheap to send.

uint32 id              # no unit; the Hand's id
float64[] times        # s after the stamp of the PredictionArray; H rising values
float64[] positions    # m; x, y and z at each step, 3 H values
float64[] covariances  # m^2; a 3 x 3 matrix at each step, row by row, 9 H values
