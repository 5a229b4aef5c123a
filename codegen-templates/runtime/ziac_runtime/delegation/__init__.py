"""Work that one worker hands to another: the rule in `grants`, its two ends, and its cost."""
