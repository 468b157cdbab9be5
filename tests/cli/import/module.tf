variable "tier" {
  type     = string
  nullable = false
  default  = "test"
  validation {
    condition     = contains(["test", "live"], var.tier)
    error_message = "The tier is test or live."
  }
}

variable "size" {
  type = number
  validation {
    condition     = var.size >= 1 && var.size < 10 || var.size == -1
    error_message = "One digit, or -1."
  }
}

variable "prefix" {
  type    = string
  default = "ab"
  validation {
    condition     = can(regex("^[a-z]+$", var.prefix)) && length(var.prefix) <= 4
    error_message = "Up to four letters."
  }
}

variable "public" {
  type    = bool
  default = false
}

variable "disks" {
  type    = list(object({ name = string, gb = optional(number, 2 * 10), tags = optional(map(string), {}) }))
  default = []
}

variable "pair" {
  type    = tuple([string, number])
  default = ["a", -1.5]
}

variable "note" {
  default = null
}

variable "unlock" {
  type      = string
  sensitive = true
  default   = "0pen-sesame-please"
}

variable "pin" {
  type      = number
  sensitive = true
  default   = 1
}
