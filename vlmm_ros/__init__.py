"""Hand tracking through occlusion, motion forecasts and gestures taught from five examples."""
