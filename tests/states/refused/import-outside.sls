# line 2: leads outside the state folders
{% import_text "a/../../secret" as text %}
