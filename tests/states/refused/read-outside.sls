# line 2: leads outside the state folders
{{ salt["cp.get_file_str"]("salt://../secret") }}
