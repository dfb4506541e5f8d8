; Names that would be markup or script, were they not kept as text.
@"</script><script>alert(1)</script>" = addrspace(1) global i32 0

define i32 @"</script><img src=x onerror=alert(2)>\FF"(i32 %"<!--<script>", i32 %"'\22);alert(3);//") {
"</title><svg onload=alert(4)>":
  %"</script><img src=x onerror=alert(5)>" = add i32 %"<!--<script>", %"'\22);alert(3);//" ; </SCRIPT><img src=y> <!-- data -->
  call void asm sideeffect "// </script><img src=z onerror=alert(6)> /* scripts */ \FE", ""()
  store i32 %"</script><img src=x onerror=alert(5)>", ptr addrspace(1) @"</script><script>alert(1)</script>"
  ret i32 %"</script><img src=x onerror=alert(5)>"
}
