{# Nothing for this node. #}
