# line 2: recursion
{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}
