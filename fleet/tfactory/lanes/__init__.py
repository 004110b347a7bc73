"""Each lane judges one side of a commit, and returns a LaneResult."""
