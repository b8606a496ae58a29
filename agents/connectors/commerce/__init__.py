"""Online stores and marketplaces: searching their products, and placing, finding and cancelling orders."""
