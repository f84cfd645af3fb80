x-java: &java
  image: registry.example.com/shop:${TAG}
  mem_limit: 1g
  environment: &environment
    JAVA_TOOL_OPTIONS: -Xmx${HEAP:-512m}

services:
  web:
    <<: *java
  worker:
    <<: *java
    mem_limit: 256m
  reports:
    image: tomcat:10.1-jre21
    env_file: reports.env
    deploy:
      resources:
        limits:
          cpus: 2
          memory: 1.5G
  db:
    image: postgres:17
    environment: *environment
    mem_limit: 128m
