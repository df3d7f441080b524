"""From pixels to evidence of hands: decoding, skin colour, background, blobs and depth."""
