# line 4: there is no state file `missing-includ` | did you mean `missing-include`
include:
  # A slip.
  - missing-includ
