variable "cluster_name" {
  type        = "string"
  description = "What the cluster is called"
}

variable "zone" { type = "string" }
variable "dns_zone" { type = "string" }
variable "dns_zone_name" { type = "string" }
variable "ssh_authorized_key" { type = "string" }
variable "os_image" { type = "string" }
variable "asset_dir" { type = "string" }

variable "machine_type" {
  type    = "string"
  default = "n1-standard-1"
}

variable "controller_count" {
  type    = "string"
  default = "1"
}

variable "worker_count" {
  type    = "string"
  default = "1"
}

variable "worker_preemptible" {
  type    = "string"
  default = "false"
}

variable "networking" {
  description = "The pod network (flannel or calico)"
  type        = "string"
  default     = "calico"
}

variable "pod_cidr" {
  type    = "string"
  default = "10.2.0.0/16"
}

variable "service_cidr" {
  description = <<EOD
The addresses of services,
of which ${four} are taken.
EOD

  type    = "string"
  default = "10.3.0.0/16"
}
