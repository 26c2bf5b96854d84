"""The explicit models, a file each, with the formula on top."""
