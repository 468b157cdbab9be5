# line 2: leads above the top
include: [...up]
