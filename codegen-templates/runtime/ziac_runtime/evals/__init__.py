"""The eval suite: scenarios on throwaway stores, four oracles, and the derived probes."""
