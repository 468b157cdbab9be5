tier   = null
size   = "3"
public = "true"
pin    = 86753091
disks  = [{ name = 7, tags = { "~odd" = true, "=é" = 1.5 } }]
note = {
  "~drop"  = { "=keep" = "$${not:a:reference} $[ x ] \\$${y} %%{z}" }
  db_password = "hunter2-but-longer"
  script = <<-EOT
    echo "$${HOME}"
      \n indented
  EOT
}
