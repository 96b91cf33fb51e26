"""A run of `convcost verify`: finding the claims, handing them to workers, and gathering the record."""
