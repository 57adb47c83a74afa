# Three functions that all run the probe, each with a tight limit of one kind.
Parameters:
  MatterName: {Type: String}
  ImageUri: {Type: String}
Resources:
  Role:
    Type: AWS::IAM::Role
  SmallFunction:
    Type: AWS::Serverless::Function
    Properties: {Role: !GetAtt Role.Arn, Timeout: 300, MemorySize: 128}
  HastyFunction:
    Type: AWS::Serverless::Function
    Properties: {Role: !GetAtt Role.Arn, Timeout: 1, MemorySize: 1024}
  ReservedFunction:
    Type: AWS::Serverless::Function
    Properties: {Role: !GetAtt Role.Arn, Timeout: 300, MemorySize: 1024, ReservedConcurrentExecutions: 1}
