"""The files that `convcost norm` and `convcost margin` read and write."""
