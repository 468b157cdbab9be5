# Nodes are changed stage by stage, in this order. A class names its stage in kmodel:rollout:stage.
stages: [etcd, control, workers]
