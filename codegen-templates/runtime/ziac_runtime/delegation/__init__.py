"""Work that one worker hands to another: the rule in `grants`, and its two ends."""
