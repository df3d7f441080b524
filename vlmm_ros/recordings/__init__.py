"""CSV files, videos and bags, in and out."""
