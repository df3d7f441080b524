"""The experiments of Sage et al. (2008) and Brand et al. (1997), with the models as published."""
