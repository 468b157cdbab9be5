# A service class names the states to apply, and gives them their data.
applications:
  - demo
parameters:
  _param:
    demo_audience: world
  demo:
    greeting: Hello, ${_param:demo_audience}!
    pages:
      layers: Nodes include classes, and a later value wins over an earlier one.
      states: States turn the merged parameters into files, packages and services.
