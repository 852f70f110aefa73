"""The back end for torch tensors: Triton kernels on a GPU, and plain operations without them."""
