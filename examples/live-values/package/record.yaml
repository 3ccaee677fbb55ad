apiVersion: dns.cnrm.cloud.google.com/v1beta1
kind: DNSRecordSet
metadata:
  name: cache
  namespace: shop
spec:
  name: cache.shop.example.com.
  type: A
  ttl: 300
  managedZoneRef:
    name: shop
  rrdatas:
    - ${cache_ip}
