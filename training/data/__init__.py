"""The paper's data sets, and files of images or tensors."""
