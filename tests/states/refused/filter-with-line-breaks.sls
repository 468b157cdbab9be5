# line 2: there is no filter `nothing`
{{ "a"|nothing(b="\n"|upper, c="\n%s"|format(1)) }}
