AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: One Custody matter. Its evidence, ledger, log, exports and keys outlive the stack.

# Contents. Each part starts with a line of four hyphens and its name.
#
#   Parameters        what a deployment may choose
#   The description   how the command and the programs find the rest
#   Keys              one that encrypts, and one that signs
#   Buckets           evidence, derived, log and exports
#   Tables            rows, events and the places of packed blobs
#   Queues            one for each lane, and one for its dead letters
#   Functions         ingest, OCR, redaction, dead letters, the sweeper and the sealer
#   The long lane     the Fargate task and its network
#   Roles             what the programs may do
#   Policies          what people may do
#   Athena            the database, its tables and the saved queries
#   Logs              a group for each program
#   Alarms            and the dashboard
#   Outputs

# ---- Parameters

Parameters:
  MatterName:
    Type: String
    AllowedPattern: ^[a-z](-?[a-z0-9])*$
    MaxLength: 32
    ConstraintDescription: must be up to 32 lower-case letters, digits and single hyphens, starting with a letter
    Description: The NAME in aws://NAME.
  ImageUri:
    Type: String
    Description: The image of the long-running task and the OCR and redaction functions, in the ECR repository custody-NAME.
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
  AlarmEmail:
    Type: String
    Default: ""
    Description: An address to subscribe to the alarms' topic.
  AlarmDeadLetterPercent:
    Type: Number
    Default: 1
    MinValue: 0
    MaxValue: 100
    Description: The share of outcomes in five minutes that may be dead letters.
  AlarmThroughput:
    Type: Number
    Default: 100
    MinValue: 1
    Description: The fewest items that should finish in five minutes while others wait.
  ShowDashboard:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Make the CloudWatch dashboard, which costs more than the rest of an idle stack's monitoring.

  IngestConcurrency:
    Type: Number
    Default: 10
    MinValue: 2
    MaxValue: 1000
    Description: Functions at once. Each works on up to 50 small items, or one large one.
  OcrConcurrency:
    Type: Number
    Default: 10
    MinValue: 2
    MaxValue: 1000
  RedactConcurrency:
    Type: Number
    Default: 5
    MinValue: 2
    MaxValue: 1000
  ReserveConcurrency:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Set to false if the account cannot spare the reservations and keep 100 unreserved. The caps still hold.
  IngestMemory:
    Type: Number
    Default: 2048
    MinValue: 1024
    MaxValue: 10240
    Description: MB. Keep it at least 512 MB above ParserMemory.
  ImageMemory:
    Type: Number
    Default: 3008
    MinValue: 2048
    MaxValue: 10240
    Description: MB, for the OCR and redaction functions.
  ParserMemory:
    Type: String
    Default: 1GiB
    AllowedPattern: ^[1-9][0-9]*(MiB|GiB)$
    Description: Memory that a parser has in Lambda, before its item goes to the long-running lane.
  ParserTime:
    Type: String
    Default: 2m
    AllowedPattern: ^[1-9][0-9]*(s|m)$
    Description: Time that a parser has in Lambda, likewise.
  Attempts:
    Type: Number
    Default: 8
    MinValue: 5
    MaxValue: 100
    Description: Failed attempts before a dead letter. It is also each queue's maxReceiveCount.
  RetryDelay:
    Type: String
    Default: 1m
    AllowedPattern: ^[1-9][0-9]*(ms|s|m)$
    Description: The wait after the first failure. It doubles each time.
  Ocr:
    Type: String
    Default: "on"
    AllowedValues: ["on", "off"]
    Description: OCR for files that are uploaded without saying.

  LongSize:
    Type: String
    Default: 256MiB
    AllowedPattern: ^[1-9][0-9]*(KiB|MiB|GiB)$
    Description: The size from which a file goes to the long-running lane.
  LongConcurrency:
    Type: Number
    Default: 2
    MinValue: 1
    MaxValue: 1000
    Description: Fargate tasks at once. Each has 2 vCPUs, and an account starts with 6 a region.
  TaskMemory:
    Type: Number
    Default: 8192
    AllowedValues: [6144, 8192, 12288, 16384]
    Description: MiB.
  TaskStorage:
    Type: Number
    Default: 100
    MinValue: 21
    MaxValue: 200
    Description: GiB. It must hold the largest container and its largest member.
  VpcId:
    Type: String
    Default: ""
    Description: The VPC of SubnetIds.
  SubnetIds:
    Type: String
    Default: ""
    AllowedPattern: ^(subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?$
    Description: Subnets for the tasks, separated by commas, that reach AWS by NAT or endpoints. If empty, the stack makes a VPC.
  ZoneIds:
    Type: String
    Default: ""
    AllowedPattern: ^([a-z0-9]+-az[0-9]+,[a-z0-9]+-az[0-9]+)?$
    Description: The ids of two zones with Fargate, separated by a comma, for the stack's own VPC. If empty, the account's first two.

  LockMode:
    Type: String
    Default: GOVERNANCE
    AllowedValues: [GOVERNANCE, COMPLIANCE]
    Description: Under COMPLIANCE nobody, root included, can dispose of the evidence or the log until LockDays have passed.
  LockDays:
    Type: Number
    Default: 2555
    MinValue: 1
    MaxValue: 36500
  DeletionProtection:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Of the tables. Create the stack with false and then update it, or a failed creation cannot roll back.
  LogDays:
    Type: Number
    Default: 365
    AllowedValues: [30, 90, 180, 365, 731, 1827, 2557, 3653]
    Description: How long CloudWatch keeps the programs' logs. The sealed log is not among them.
  OtlpEndpoint:
    Type: String
    Default: ""
    AllowedPattern: ^(https?://\S+)?$
    Description: An OpenTelemetry collector that takes OTLP over HTTP. If empty, no spans are made.
  OtlpHeaders:
    Type: String
    Default: ""
    NoEcho: true
    Description: Headers for that collector, as name=value with commas between.
  TraceShare:
    Type: String
    Default: "0.01"
    AllowedPattern: ^(0(\.[0-9]+)?|1)$
    Description: The share of batches whose spans are sent, from 0 to 1.

Rules:
  SubnetsNeedTheirVpc:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref VpcId, ""]]
        AssertDescription: Give VpcId with SubnetIds.

Conditions:
  Reserved: !Equals [!Ref ReserveConcurrency, "true"]
  OwnNetwork: !Equals [!Ref SubnetIds, ""]
  ChosenZones: !Not [!Equals [!Ref ZoneIds, ""]]
  HasEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasDashboard: !Equals [!Ref ShowDashboard, "true"]
  Arm: !Equals [!Ref Architecture, arm64]

Globals:
  Function:
    Architectures: [!Ref Architecture]
    Tracing: PassThrough
    Environment:
      Variables:
        CUSTODY_STACK: !GetAtt MatterParameter.Value
        CUSTODY_MATTER_NAME: !Ref MatterName
        OTEL_EXPORTER_OTLP_ENDPOINT: !Ref OtlpEndpoint
        OTEL_EXPORTER_OTLP_HEADERS: !Ref OtlpHeaders
        OTEL_TRACES_SAMPLER: parentbased_traceidratio
        OTEL_TRACES_SAMPLER_ARG: !Ref TraceShare
    Tags:
      custody-matter: !Ref MatterName

Resources:
  # ---- The description

  # How aws://NAME, and every program, finds the rest (shared/matter/stack).
  # Functions and the task are named, not referred to, because they refer to this.
  MatterParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Sub /custody/${MatterName}
      Type: String
      Tags: {custody-matter: !Ref MatterName}
      Value: !Sub
        - >-
          {"format": 2, "id": "${MatterName}-${SigningKey}", "signing_key": "${SigningKey.Arn}",
          "row_table": "${RowTable}", "event_table": "${EventTable}", "blob_table": "${BlobTable}",
          "evidence": "${EvidenceBucket}", "derived": "${DerivedBucket}", "log": "${LogBucket}", "exports": "${ExportsBucket}",
          "reserved": ${ReserveConcurrency}, "lanes": {
          "ingest": {"url": "${IngestQueue}", "dead_url": "${IngestDeadQueue}",
          "function": "custody-${MatterName}-ingest", "concurrency": ${IngestConcurrency}},
          "ocr": {"url": "${OcrQueue}", "dead_url": "${OcrDeadQueue}",
          "function": "custody-${MatterName}-ocr", "concurrency": ${OcrConcurrency}},
          "redact": {"url": "${RedactQueue}", "dead_url": "${RedactDeadQueue}",
          "function": "custody-${MatterName}-redact", "concurrency": ${RedactConcurrency}}},
          "sealer": "custody-${MatterName}-sealer", "deadletter": "custody-${MatterName}-deadletter",
          "task": {"cluster": "${Cluster}", "definition": "custody-${MatterName}-longtask", "container": "longtask",
          "subnets": "${Subnets}", "security_group": "${TaskSecurityGroup.GroupId}", "public_ip": "${PublicIp}"},
          "settings": {"parser.memory": "${ParserMemory}", "parser.time": "${ParserTime}",
          "retry.attempts": "${Attempts}", "retry.delay": "${RetryDelay}", "ocr.default": "${Ocr}",
          "long.size": "${LongSize}", "concurrency.long": "${LongConcurrency}"}}
        - Subnets: !If [OwnNetwork, !Sub "${SubnetA},${SubnetB}", !Ref SubnetIds]
          PublicIp: !If [OwnNetwork, ENABLED, DISABLED]

  # ---- Keys

  DataKey:
    Type: AWS::KMS::Key
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub Encrypts everything in the Custody matter ${MatterName}
      EnableKeyRotation: true
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Sid: LeaveItToIam
            Effect: Allow
            Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
            Action: kms:*
            Resource: "*"
          - Sid: BucketEventsAndAlarms
            Effect: Allow
            Principal: {Service: [s3.amazonaws.com, cloudwatch.amazonaws.com]}
            Action: [kms:GenerateDataKey*, kms:Decrypt]
            Resource: "*"
            Condition:
              StringEqualsIfExists: {aws:SourceAccount: !Ref AWS::AccountId}
          - Sid: LogGroups
            Effect: Allow
            Principal: {Service: !Sub "logs.${AWS::Region}.amazonaws.com"}
            Action: [kms:Encrypt, kms:Decrypt, kms:ReEncrypt*, kms:GenerateDataKey*, kms:DescribeKey]
            Resource: "*"
            Condition:
              ArnLike:
                kms:EncryptionContext:aws:logs:arn: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/custody/${MatterName}/*
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  SigningKey:
    Type: AWS::KMS::Key
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub Signs the log and the exports of the Custody matter ${MatterName}
      KeySpec: ECC_NIST_EDWARDS25519
      KeyUsage: SIGN_VERIFY
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Sid: LeaveItToIam
            Effect: Allow
            Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
            Action: kms:*
            Resource: "*"
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # ---- Buckets

  EvidenceBucket:
    Type: AWS::S3::Bucket
    DependsOn: IngestQueuePolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub custody-${MatterName}-evidence-${AWS::AccountId}
      VersioningConfiguration: {Status: Enabled}
      ObjectLockEnabled: true
      ObjectLockConfiguration:
        ObjectLockEnabled: Enabled
        Rule: {DefaultRetention: {Mode: !Ref LockMode, Days: !Ref LockDays}}
      NotificationConfiguration:
        QueueConfigurations: [{Event: "s3:ObjectCreated:*", Queue: !GetAtt IngestQueue.Arn}]
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: true
            ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !GetAtt DataKey.Arn}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      OwnershipControls: {Rules: [{ObjectOwnership: BucketOwnerEnforced}]}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}}
          # Its tiers are read as fast as Standard. A smaller object would take too long to repay the move.
          - Status: Enabled
            ObjectSizeGreaterThan: "1048576"
            Transitions: [{StorageClass: INTELLIGENT_TIERING, TransitionInDays: 1}]
            NoncurrentVersionTransitions: [{StorageClass: INTELLIGENT_TIERING, TransitionInDays: 1}]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  EvidenceBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref EvidenceBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt EvidenceBucket.Arn, !Sub "${EvidenceBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}
          # A writer's own headers would beat the bucket's default key.
          - Sid: NoS3Key
            Effect: Deny
            Principal: "*"
            Action: s3:PutObject
            Resource: !Sub ${EvidenceBucket.Arn}/*
            Condition:
              StringEquals: {s3:x-amz-server-side-encryption: AES256}
          - Sid: NoOtherKmsKey
            Effect: Deny
            Principal: "*"
            Action: s3:PutObject
            Resource: !Sub ${EvidenceBucket.Arn}/*
            Condition:
              "Null": {s3:x-amz-server-side-encryption-aws-kms-key-id: "false"}
              StringNotEquals: {s3:x-amz-server-side-encryption-aws-kms-key-id: !GetAtt DataKey.Arn}
          - Sid: NoWritersKey
            Effect: Deny
            Principal: "*"
            Action: s3:PutObject
            Resource: !Sub ${EvidenceBucket.Arn}/*
            Condition:
              "Null": {s3:x-amz-server-side-encryption-customer-algorithm: "false"}
          # Object Lock alone would still allow a delete marker.
          - Sid: NoDeletes
            Effect: Deny
            Principal: "*"
            Action: [s3:DeleteObject, s3:DeleteObjectVersion, s3:BypassGovernanceRetention]
            Resource: !Sub ${EvidenceBucket.Arn}/*

  # Children, text and passwords. Versions let a ranged read outlast a second write.
  DerivedBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub custody-${MatterName}-derived-${AWS::AccountId}
      VersioningConfiguration: {Status: Enabled}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: true
            ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !GetAtt DataKey.Arn}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      OwnershipControls: {Rules: [{ObjectOwnership: BucketOwnerEnforced}]}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}}
          - Status: Enabled
            ObjectSizeGreaterThan: "1048576"
            Transitions: [{StorageClass: INTELLIGENT_TIERING, TransitionInDays: 1}]
          - {Status: Enabled, NoncurrentVersionExpiration: {NoncurrentDays: 1}, ExpiredObjectDeleteMarker: true}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  DerivedBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref DerivedBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt DerivedBucket.Arn, !Sub "${DerivedBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}
          # A child's bytes and an item's text are named by their digest or lie in a pack, and never change.
          # Nor may a secret, without which no receipt that was served could be opened.
          - Sid: BlobsCreateOnly
            Effect: Deny
            Principal: "*"
            Action: s3:PutObject
            Resource: [!Sub "${DerivedBucket.Arn}/blobs/*", !Sub "${DerivedBucket.Arn}/packs/*", !Sub "${DerivedBucket.Arn}/secrets/*"]
            Condition:
              "Null": {s3:if-none-match: "true"}
              Bool: {s3:ObjectCreationOperation: "true"}

  LogBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub custody-${MatterName}-log-${AWS::AccountId}
      VersioningConfiguration: {Status: Enabled}
      ObjectLockEnabled: true
      ObjectLockConfiguration:
        ObjectLockEnabled: Enabled
        Rule: {DefaultRetention: {Mode: !Ref LockMode, Days: !Ref LockDays}}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: true
            ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !GetAtt DataKey.Arn}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      OwnershipControls: {Rules: [{ObjectOwnership: BucketOwnerEnforced}]}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}}
          - Status: Enabled
            ObjectSizeGreaterThan: "1048576"
            Transitions: [{StorageClass: INTELLIGENT_TIERING, TransitionInDays: 1}]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  LogBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref LogBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt LogBucket.Arn, !Sub "${LogBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}
          - Sid: NoDeletes
            Effect: Deny
            Principal: "*"
            Action: [s3:DeleteObject, s3:DeleteObjectVersion, s3:BypassGovernanceRetention]
            Resource: !Sub ${LogBucket.Arn}/*
          - Sid: CreateOnly
            Effect: Deny
            Principal: "*"
            Action: s3:PutObject
            Resource: !Sub ${LogBucket.Arn}/*
            Condition:
              "Null": {s3:if-none-match: "true"}
              Bool: {s3:ObjectCreationOperation: "true"}

  ExportsBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub custody-${MatterName}-exports-${AWS::AccountId}
      VersioningConfiguration: {Status: Enabled}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: true
            ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !GetAtt DataKey.Arn}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      OwnershipControls: {Rules: [{ObjectOwnership: BucketOwnerEnforced}]}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}}
          - Status: Enabled
            ObjectSizeGreaterThan: "1048576"
            Transitions: [{StorageClass: INTELLIGENT_TIERING, TransitionInDays: 1}]
          # S3 may refuse two rules that both expire current keys, so delete markers are left.
          - {Status: Enabled, NoncurrentVersionExpiration: {NoncurrentDays: 1}}
          - {Status: Enabled, Prefix: athena/, ExpirationInDays: 30}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  ExportsBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref ExportsBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt ExportsBucket.Arn, !Sub "${ExportsBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---- Tables. The first two are the ledger (shared/backend/ledger/dynamo).

  RowTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub custody-${MatterName}-rows
      AttributeDefinitions:
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: part, AttributeType: S}
        - {AttributeName: shard, AttributeType: S}
      KeySchema: [{AttributeName: id, KeyType: HASH}, {AttributeName: part, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: open
          KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: id, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [lane, due, held, parked]}
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: !Ref DeletionProtection
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !GetAtt DataKey.Arn}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  EventTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub custody-${MatterName}-events
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}, {AttributeName: seq, AttributeType: "N"}]
      KeySchema: [{AttributeName: id, KeyType: HASH}, {AttributeName: seq, KeyType: RANGE}]
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: !Ref DeletionProtection
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !GetAtt DataKey.Arn}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # Where each small child and text lies in the derived bucket's packs (shared/backend/store/packs).
  BlobTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub custody-${MatterName}-blobs
      AttributeDefinitions: [{AttributeName: shard, AttributeType: S}, {AttributeName: sha256, AttributeType: S}]
      KeySchema: [{AttributeName: shard, KeyType: HASH}, {AttributeName: sha256, KeyType: RANGE}]
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: !Ref DeletionProtection
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !GetAtt DataKey.Arn}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # ---- Queues. Each visibility timeout is six times its function's timeout.

  IngestQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub custody-${MatterName}-ingest
      VisibilityTimeout: 5400
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt IngestDeadQueue.Arn, maxReceiveCount: !Ref Attempts}
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  IngestDeadQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub custody-${MatterName}-ingest-dead
      VisibilityTimeout: 360
      MessageRetentionPeriod: 1209600
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  OcrQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub custody-${MatterName}-ocr
      VisibilityTimeout: 5400
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt OcrDeadQueue.Arn, maxReceiveCount: !Ref Attempts}
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  OcrDeadQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub custody-${MatterName}-ocr-dead
      VisibilityTimeout: 360
      MessageRetentionPeriod: 1209600
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  RedactQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub custody-${MatterName}-redact
      VisibilityTimeout: 5400
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt RedactDeadQueue.Arn, maxReceiveCount: !Ref Attempts}
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  RedactDeadQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub custody-${MatterName}-redact-dead
      VisibilityTimeout: 360
      MessageRetentionPeriod: 1209600
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  IngestQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref IngestQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: EvidenceEvents
            Effect: Allow
            Principal: {Service: s3.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt IngestQueue.Arn
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
              # Spelled out, because the bucket waits for this policy.
              ArnEquals: {aws:SourceArn: !Sub "arn:${AWS::Partition}:s3:::custody-${MatterName}-evidence-${AWS::AccountId}"}
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt IngestQueue.Arn
            Condition: {Bool: {aws:SecureTransport: "false"}}

  OtherQueuesPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref IngestDeadQueue, !Ref OcrQueue, !Ref OcrDeadQueue, !Ref RedactQueue, !Ref RedactDeadQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: "*"
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---- Functions. infra/functions.mk builds the zip ones for sam build.

  IngestFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub custody-${MatterName}-ingest
      CodeUri: .
      Runtime: provided.al2023
      Handler: bootstrap
      Role: !GetAtt IngestRole.Arn
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref IngestLogs}
      Timeout: 900
      MemorySize: !Ref IngestMemory
      EphemeralStorage: {Size: 10240}
      ReservedConcurrentExecutions: !If [Reserved, !Ref IngestConcurrency, !Ref AWS::NoValue]
      # Lambda would end a chain of nested children at 16. limit.depth bounds it instead.
      RecursiveLoop: Allow
      Events:
        # An event's name is part of its mapping's id. Renaming it would fail an update.
        Prompts:
          Type: SQS
          Properties:
            Queue: !GetAtt IngestQueue.Arn
            BatchSize: 100
            MaximumBatchingWindowInSeconds: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            # The reservation alone would throttle healthy messages into the DLQ.
            ScalingConfig: {MaximumConcurrency: !Ref IngestConcurrency}

  OcrFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub custody-${MatterName}-ocr
      PackageType: Image
      ImageUri: !Ref ImageUri
      ImageConfig: {EntryPoint: [/opt/custody/ocr]}
      Role: !GetAtt OcrRole.Arn
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref OcrLogs}
      Timeout: 900
      MemorySize: !Ref ImageMemory
      EphemeralStorage: {Size: 10240}
      ReservedConcurrentExecutions: !If [Reserved, !Ref OcrConcurrency, !Ref AWS::NoValue]
      RecursiveLoop: Allow
      Events:
        Prompts:
          Type: SQS
          Properties:
            Queue: !GetAtt OcrQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref OcrConcurrency}

  RedactFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub custody-${MatterName}-redact
      PackageType: Image
      ImageUri: !Ref ImageUri
      ImageConfig: {EntryPoint: [/opt/custody/redact]}
      Role: !GetAtt RedactRole.Arn
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref RedactLogs}
      Timeout: 900
      MemorySize: !Ref ImageMemory
      EphemeralStorage: {Size: 10240}
      ReservedConcurrentExecutions: !If [Reserved, !Ref RedactConcurrency, !Ref AWS::NoValue]
      RecursiveLoop: Allow
      Events:
        Prompts:
          Type: SQS
          Properties:
            Queue: !GetAtt RedactQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref RedactConcurrency}

  DeadLetterFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub custody-${MatterName}-deadletter
      CodeUri: .
      Runtime: provided.al2023
      Handler: bootstrap
      Role: !GetAtt DeadLetterRole.Arn
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref DeadLetterLogs}
      Timeout: 60
      MemorySize: 256
      RecursiveLoop: Allow
      Events:
        Ingest:
          Type: SQS
          Properties:
            Queue: !GetAtt IngestDeadQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}
        Ocr:
          Type: SQS
          Properties:
            Queue: !GetAtt OcrDeadQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}
        Redact:
          Type: SQS
          Properties:
            Queue: !GetAtt RedactDeadQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  SweeperFunction:
    Type: AWS::Serverless::Function
    # A sweep looks up each lane's event source mapping. SAM gives them these names.
    DependsOn: [IngestFunctionPrompts, OcrFunctionPrompts, RedactFunctionPrompts]
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub custody-${MatterName}-sweeper
      CodeUri: .
      Runtime: provided.al2023
      Handler: bootstrap
      Role: !GetAtt SweeperRole.Arn
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref SweeperLogs}
      # Under the schedule's period, so that two sweeps do not overlap.
      Timeout: 55
      MemorySize: 1024
      # No task starts and no lost work is found while the sweeper waits for a slot.
      ReservedConcurrentExecutions: !If [Reserved, 1, !Ref AWS::NoValue]
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        EveryMinute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  SealerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub custody-${MatterName}-sealer
      CodeUri: .
      Runtime: provided.al2023
      Handler: bootstrap
      Role: !GetAtt SealerRole.Arn
      LoggingConfig: {LogFormat: JSON, LogGroup: !Ref SealerLogs}
      Timeout: 120
      MemorySize: 1024
      # Sealers that race are safe, but only one of them wins each segment.
      ReservedConcurrentExecutions: !If [Reserved, 1, !Ref AWS::NoValue]
      Events:
        Stream:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt EventTable.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: 5000
            # Each batch is a segment and a signature. A long window keeps them few, and
            # keeps the stream's shards from queueing for the one sealer.
            MaximumBatchingWindowInSeconds: 30
        # Most items have one event, which is kept with the row.
        RowStream:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt RowTable.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: 5000
            MaximumBatchingWindowInSeconds: 30
            FilterCriteria:
              Filters: [{Pattern: '{"dynamodb": {"NewImage": {"event": {"N": [{"exists": true}]}}}}'}]

  # ---- The long lane

  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      ClusterName: !Sub custody-${MatterName}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  LongTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: !Sub custody-${MatterName}-longtask
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "2048"
      Memory: !Ref TaskMemory
      EphemeralStorage: {SizeInGiB: !Ref TaskStorage}
      RuntimePlatform: {OperatingSystemFamily: LINUX, CpuArchitecture: !If [Arm, ARM64, X86_64]}
      TaskRoleArn: !GetAtt LongTaskRole.Arn
      ExecutionRoleArn: !GetAtt TaskStartRole.Arn
      ContainerDefinitions:
        - Name: longtask
          Image: !Ref ImageUri
          EntryPoint: [/opt/custody/longtask]
          StopTimeout: 120
          LinuxParameters: {InitProcessEnabled: true}
          Environment:
            - {Name: CUSTODY_STACK, Value: !GetAtt MatterParameter.Value}
            - {Name: CUSTODY_MATTER_NAME, Value: !Ref MatterName}
            - {Name: OTEL_EXPORTER_OTLP_ENDPOINT, Value: !Ref OtlpEndpoint}
            - {Name: OTEL_EXPORTER_OTLP_HEADERS, Value: !Ref OtlpHeaders}
            - {Name: OTEL_TRACES_SAMPLER, Value: parentbased_traceidratio}
            - {Name: OTEL_TRACES_SAMPLER_ARG, Value: !Ref TraceShare}
          LogConfiguration:
            LogDriver: awslogs
            Options: {awslogs-group: !Ref LongTaskLogs, awslogs-region: !Ref AWS::Region, awslogs-stream-prefix: task}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  TaskSecurityGroup:
    Type: AWS::EC2::SecurityGroup
    # The linter does not see that the rule above keeps an empty VpcId from here.
    Metadata: {cfn-lint: {config: {ignore_checks: [W1030]}}}
    Properties:
      GroupDescription: Custody tasks call AWS over HTTPS and accept nothing
      VpcId: !If [OwnNetwork, !Ref Vpc, !Ref VpcId]
      SecurityGroupEgress: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # Public subnets let a task pull its image with no NAT gateway to pay for.
  Vpc:
    Type: AWS::EC2::VPC
    Condition: OwnNetwork
    Properties:
      CidrBlock: 10.0.0.0/16
      EnableDnsHostnames: true
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  Gateway:
    Type: AWS::EC2::InternetGateway
    Condition: OwnNetwork

  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Condition: OwnNetwork
    Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}

  Routes:
    Type: AWS::EC2::RouteTable
    Condition: OwnNetwork
    Properties: {VpcId: !Ref Vpc}

  DefaultRoute:
    Type: AWS::EC2::Route
    Condition: OwnNetwork
    DependsOn: GatewayAttachment
    Properties: {RouteTableId: !Ref Routes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}

  S3Endpoint:
    Type: AWS::EC2::VPCEndpoint
    Condition: OwnNetwork
    Properties: {VpcId: !Ref Vpc, RouteTableIds: [!Ref Routes], ServiceName: !Sub "com.amazonaws.${AWS::Region}.s3"}

  DynamoDBEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Condition: OwnNetwork
    Properties: {VpcId: !Ref Vpc, RouteTableIds: [!Ref Routes], ServiceName: !Sub "com.amazonaws.${AWS::Region}.dynamodb"}

  # A subnet that moves is made anew before the old one goes, so chosen zones have ranges of their own.
  SubnetA:
    Type: AWS::EC2::Subnet
    Condition: OwnNetwork
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !If [ChosenZones, 10.0.32.0/20, 10.0.0.0/20]
      AvailabilityZoneId: !If [ChosenZones, !Select [0, !Split [",", !Sub "${ZoneIds},"]], !Ref AWS::NoValue]
      AvailabilityZone: !If [ChosenZones, !Ref AWS::NoValue, !Select [0, !GetAZs ""]]

  SubnetARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: OwnNetwork
    Properties: {SubnetId: !Ref SubnetA, RouteTableId: !Ref Routes}

  SubnetB:
    Type: AWS::EC2::Subnet
    Condition: OwnNetwork
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: !If [ChosenZones, 10.0.48.0/20, 10.0.16.0/20]
      AvailabilityZoneId: !If [ChosenZones, !Select [1, !Split [",", !Sub "${ZoneIds},"]], !Ref AWS::NoValue]
      AvailabilityZone: !If [ChosenZones, !Ref AWS::NoValue, !Select [1, !GetAZs ""]]

  SubnetBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: OwnNetwork
    Properties: {SubnetId: !Ref SubnetB, RouteTableId: !Ref Routes}

  # ---- Roles. None may write to the evidence or delete from the log.

  TelemetryPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Write a Custody function's logs
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:/custody/${MatterName}/*

  LedgerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Keep the ledger, look at the evidence and prompt workers
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query, dynamodb:Scan]
            Resource: [!GetAtt RowTable.Arn, !Sub "${RowTable.Arn}/index/open"]
          - Effect: Allow
            Action: [dynamodb:PutItem, dynamodb:Query]
            Resource: !GetAtt EventTable.Arn
          # Without ListBucket, a missing key looks like a refusal.
          - Effect: Allow
            Action: [s3:ListBucket, s3:ListBucketVersions]
            Resource: [!GetAtt EvidenceBucket.Arn, !GetAtt DerivedBucket.Arn]
          - Effect: Allow
            Action: [s3:GetObject, s3:GetObjectVersion]
            Resource: !Sub ${EvidenceBucket.Arn}/*
          - Effect: Allow
            Action: [s3:GetObject, s3:GetObjectVersion, s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub ${DerivedBucket.Arn}/ledger/*
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: [!GetAtt IngestQueue.Arn, !GetAtt OcrQueue.Arn, !GetAtt RedactQueue.Arn]
          - Effect: Allow
            Action: sqs:GetQueueAttributes
            Resource:
              - !GetAtt IngestQueue.Arn
              - !GetAtt IngestDeadQueue.Arn
              - !GetAtt OcrQueue.Arn
              - !GetAtt OcrDeadQueue.Arn
              - !GetAtt RedactQueue.Arn
              - !GetAtt RedactDeadQueue.Arn
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !GetAtt DataKey.Arn
            Condition:
              StringLike:
                kms:ViaService: [!Sub "s3.${AWS::Region}.amazonaws.com", !Sub "sqs.${AWS::Region}.amazonaws.com", "dynamodb.*.amazonaws.com"]

  ContentPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read and write children, text and passwords
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:GetObject, s3:GetObjectVersion, s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub ${DerivedBucket.Arn}/*
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem]
            Resource: !GetAtt BlobTable.Arn
          # The secret behind the proofs is the operator's alone.
          - Effect: Deny
            Action: s3:*
            Resource: !Sub ${DerivedBucket.Arn}/secrets/*

  FlowPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Pause, resume and cap the lanes
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:ListEventSourceMappings
            Resource: "*"
          - Effect: Allow
            Action: lambda:UpdateEventSourceMapping
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:event-source-mapping:*
            Condition:
              ArnEquals:
                lambda:FunctionArn:
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ingest
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ocr
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-redact
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-deadletter
          - Effect: Allow
            Action: lambda:PutFunctionConcurrency
            Resource:
              - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ingest
              - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ocr
              - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-redact

  LaunchPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Start the long-running task
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ecs:RunTask
            Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task-definition/custody-${MatterName}-longtask:*
            Condition:
              ArnEquals: {ecs:cluster: !GetAtt Cluster.Arn}
          - Effect: Allow
            Action: ecs:TagResource
            Resource: !Sub arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:task/${Cluster}/*
            Condition:
              StringEquals: {ecs:CreateAction: RunTask}
          - Effect: Allow
            Action: iam:PassRole
            Resource: [!GetAtt LongTaskRole.Arn, !GetAtt TaskStartRole.Arn]
            Condition:
              StringEquals: {iam:PassedToService: ecs-tasks.amazonaws.com}

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref TelemetryPolicy, !Ref LedgerPolicy, !Ref ContentPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
                Resource: !GetAtt IngestQueue.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  OcrRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref TelemetryPolicy, !Ref LedgerPolicy, !Ref ContentPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
                Resource: !GetAtt OcrQueue.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  RedactRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref TelemetryPolicy, !Ref LedgerPolicy, !Ref ContentPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
                Resource: !GetAtt RedactQueue.Arn
              # A redaction that fails withdraws what it staged.
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: !Sub ${DerivedBucket.Arn}/redact*
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  DeadLetterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref TelemetryPolicy, !Ref LedgerPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
                Resource: [!GetAtt IngestDeadQueue.Arn, !GetAtt OcrDeadQueue.Arn, !GetAtt RedactDeadQueue.Arn]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref TelemetryPolicy, !Ref LedgerPolicy, !Ref FlowPolicy, !Ref LaunchPolicy]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  SealerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref TelemetryPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
                Resource: [!GetAtt EventTable.StreamArn, !GetAtt RowTable.StreamArn]
              - Effect: Allow
                Action: dynamodb:ListStreams
                Resource: "*"
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt LogBucket.Arn
              - Effect: Allow
                Action: [s3:GetObject, s3:GetObjectVersion, s3:PutObject, s3:AbortMultipartUpload]
                Resource: !Sub ${LogBucket.Arn}/*
              - Effect: Allow
                Action: [s3:GetObject, s3:GetObjectVersion]
                Resource: !Sub ${DerivedBucket.Arn}/ledger/*
              - Effect: Allow
                Action: [kms:Sign, kms:GetPublicKey]
                Resource: !GetAtt SigningKey.Arn
              - Effect: Allow
                Action: [kms:Decrypt, kms:GenerateDataKey]
                Resource: !GetAtt DataKey.Arn
                Condition:
                  StringLike:
                    kms:ViaService: [!Sub "s3.${AWS::Region}.amazonaws.com", "dynamodb.*.amazonaws.com"]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  LongTaskRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ecs-tasks.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      ManagedPolicyArns: [!Ref LedgerPolicy, !Ref ContentPolicy]
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # What ECS itself needs to start the task.
  TaskStartRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ecs-tasks.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ecr:GetAuthorizationToken
                Resource: "*"
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/custody-${MatterName}
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt LongTaskLogs.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # ---- Policies. Attach one of these to a user or a role.

  UploaderPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Run custody upload, or aws s3 sync, into this matter
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${MatterParameter}
          - Effect: Allow
            Action: [s3:ListBucket, s3:ListBucketVersions, s3:ListBucketMultipartUploads]
            Resource: !GetAtt EvidenceBucket.Arn
          # An upload that resumes reads each object's metadata, which S3 grants only with its bytes.
          - Effect: Allow
            Action: [s3:PutObject, s3:GetObject, s3:GetObjectVersion, s3:ListMultipartUploadParts, s3:AbortMultipartUpload]
            Resource: !Sub ${EvidenceBucket.Arn}/*
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub ${DerivedBucket.Arn}/passwords/*
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !GetAtt DataKey.Arn
            Condition:
              StringEquals:
                kms:ViaService: [!Sub "s3.${AWS::Region}.amazonaws.com"]

  AuditorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Run custody status, items, key and verify and Athena queries on this matter
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${MatterParameter}
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:Scan]
            Resource:
              - !GetAtt RowTable.Arn
              - !Sub ${RowTable.Arn}/index/open
              - !GetAtt EventTable.Arn
              - !GetAtt BlobTable.Arn
          - Effect: Allow
            Action: [s3:ListBucket, s3:ListBucketVersions]
            Resource: [!GetAtt EvidenceBucket.Arn, !GetAtt DerivedBucket.Arn, !GetAtt LogBucket.Arn, !GetAtt ExportsBucket.Arn]
          - Effect: Allow
            Action: [s3:GetObject, s3:GetObjectVersion]
            Resource:
              - !Sub ${EvidenceBucket.Arn}/*
              - !Sub ${DerivedBucket.Arn}/blobs/*
              - !Sub ${DerivedBucket.Arn}/packs/*
              - !Sub ${DerivedBucket.Arn}/ledger/*
              # verify --read-data reads whatever an event names by its digest.
              - !Sub ${DerivedBucket.Arn}/children/*
              - !Sub ${DerivedBucket.Arn}/deliveries/*
              - !Sub ${DerivedBucket.Arn}/productions/*
              - !Sub ${DerivedBucket.Arn}/proofs/*
              - !Sub ${DerivedBucket.Arn}/redact/plans/*
              - !Sub ${DerivedBucket.Arn}/redact/pages/*
              - !Sub ${DerivedBucket.Arn}/redact/layouts/*
              - !Sub ${DerivedBucket.Arn}/redact/images/*
              - !Sub ${DerivedBucket.Arn}/redact/output/*
              - !Sub ${LogBucket.Arn}/*
              - !Sub ${ExportsBucket.Arn}/*
          - Effect: Allow
            Action: sqs:GetQueueAttributes
            Resource:
              - !GetAtt IngestQueue.Arn
              - !GetAtt IngestDeadQueue.Arn
              - !GetAtt OcrQueue.Arn
              - !GetAtt OcrDeadQueue.Arn
              - !GetAtt RedactQueue.Arn
              - !GetAtt RedactDeadQueue.Arn
          - Effect: Allow
            Action: kms:GetPublicKey
            Resource: !GetAtt SigningKey.Arn
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !GetAtt DataKey.Arn
            Condition:
              StringLike:
                kms:ViaService: [!Sub "s3.${AWS::Region}.amazonaws.com", "dynamodb.*.amazonaws.com"]
          - Effect: Allow
            Action:
              - athena:GetWorkGroup
              - athena:StartQueryExecution
              - athena:StopQueryExecution
              - athena:GetQueryExecution
              - athena:BatchGetQueryExecution
              - athena:ListQueryExecutions
              - athena:GetQueryResults
              - athena:ListNamedQueries
              - athena:GetNamedQuery
              - athena:BatchGetNamedQuery
            Resource: !Sub arn:${AWS::Partition}:athena:${AWS::Region}:${AWS::AccountId}:workgroup/${WorkGroup}
          - Effect: Allow
            Action: [athena:ListWorkGroups, athena:ListDataCatalogs]
            Resource: "*"
          - Effect: Allow
            Action: [glue:GetDatabase, glue:GetDatabases, glue:GetTable, glue:GetTables, glue:GetPartitions]
            Resource:
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${GlueDatabase}
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${GlueDatabase}/*
          # Athena writes a query's results as the person who ran it.
          - Effect: Allow
            Action: [s3:GetBucketLocation, s3:ListBucketMultipartUploads]
            Resource: !GetAtt ExportsBucket.Arn
          - Effect: Allow
            Action: [s3:PutObject, s3:ListMultipartUploadParts, s3:AbortMultipartUpload]
            Resource: !Sub ${ExportsBucket.Arn}/athena/*
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !GetAtt DataKey.Arn
            Condition:
              StringEquals:
                kms:ViaService: [!Sub "s3.${AWS::Region}.amazonaws.com", !Sub "athena.${AWS::Region}.amazonaws.com"]

  OperatorPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Run every custody command and Athena queries on this matter
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${MatterParameter}
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query, dynamodb:Scan]
            Resource:
              - !GetAtt RowTable.Arn
              - !Sub ${RowTable.Arn}/index/open
              - !GetAtt EventTable.Arn
              - !GetAtt BlobTable.Arn
          # Enough to send an event down the stream again. PutItem above could still replace
          # an event in the table; it is the sealed log that would show that.
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt EventTable.Arn
            Condition:
              ForAllValues:StringEquals: {dynamodb:Attributes: [id, seq, resealed]}
          - Effect: Allow
            Action: [s3:ListBucket, s3:ListBucketVersions, s3:ListBucketMultipartUploads, s3:GetBucketLocation]
            Resource: [!GetAtt EvidenceBucket.Arn, !GetAtt DerivedBucket.Arn, !GetAtt LogBucket.Arn, !GetAtt ExportsBucket.Arn]
          - Effect: Allow
            Action: [s3:GetObject, s3:GetObjectVersion]
            Resource:
              - !Sub ${EvidenceBucket.Arn}/*
              - !Sub ${DerivedBucket.Arn}/*
              - !Sub ${LogBucket.Arn}/*
              - !Sub ${ExportsBucket.Arn}/*
          - Effect: Allow
            Action: [s3:PutObject, s3:ListMultipartUploadParts, s3:AbortMultipartUpload]
            Resource: [!Sub "${EvidenceBucket.Arn}/*", !Sub "${DerivedBucket.Arn}/*", !Sub "${ExportsBucket.Arn}/*"]
          # The functions execute what is kept here.
          - Effect: Deny
            Action: s3:PutObject
            Resource: !Sub ${DerivedBucket.Arn}/code/*
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: [!Sub "${DerivedBucket.Arn}/redact*", !Sub "${ExportsBucket.Arn}/*"]
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: [!GetAtt IngestQueue.Arn, !GetAtt OcrQueue.Arn, !GetAtt RedactQueue.Arn]
          - Effect: Allow
            Action: sqs:GetQueueAttributes
            Resource:
              - !GetAtt IngestQueue.Arn
              - !GetAtt IngestDeadQueue.Arn
              - !GetAtt OcrQueue.Arn
              - !GetAtt OcrDeadQueue.Arn
              - !GetAtt RedactQueue.Arn
              - !GetAtt RedactDeadQueue.Arn
          - Effect: Allow
            Action: lambda:ListEventSourceMappings
            Resource: "*"
          - Effect: Allow
            Action: lambda:UpdateEventSourceMapping
            Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:event-source-mapping:*
            Condition:
              ArnEquals:
                lambda:FunctionArn:
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ingest
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ocr
                  - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-redact
          - Effect: Allow
            Action: lambda:PutFunctionConcurrency
            Resource:
              - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ingest
              - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-ocr
              - !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:custody-${MatterName}-redact
          # An export's index is signed by whoever makes it.
          - Effect: Allow
            Action: [kms:Sign, kms:GetPublicKey]
            Resource: !GetAtt SigningKey.Arn
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !GetAtt DataKey.Arn
            Condition:
              StringLike:
                kms:ViaService:
                  - !Sub s3.${AWS::Region}.amazonaws.com
                  - !Sub sqs.${AWS::Region}.amazonaws.com
                  - dynamodb.*.amazonaws.com
                  - !Sub athena.${AWS::Region}.amazonaws.com
          - Effect: Allow
            Action:
              - athena:GetWorkGroup
              - athena:StartQueryExecution
              - athena:StopQueryExecution
              - athena:GetQueryExecution
              - athena:BatchGetQueryExecution
              - athena:ListQueryExecutions
              - athena:GetQueryResults
              - athena:ListNamedQueries
              - athena:GetNamedQuery
              - athena:BatchGetNamedQuery
            Resource: !Sub arn:${AWS::Partition}:athena:${AWS::Region}:${AWS::AccountId}:workgroup/${WorkGroup}
          - Effect: Allow
            Action: [athena:ListWorkGroups, athena:ListDataCatalogs]
            Resource: "*"
          - Effect: Allow
            Action: [glue:GetDatabase, glue:GetDatabases, glue:GetTable, glue:GetTables, glue:GetPartitions]
            Resource:
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${GlueDatabase}
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${GlueDatabase}/*

  # ---- Athena. The tables follow the lists that custody export leaves under latest/.

  GlueDatabase:
    Type: AWS::Glue::Database
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput:
        # Athena would want a name with a hyphen quoted.
        Name: !Join [_, !Split ["-", !Sub "custody-${MatterName}"]]
        Description: !Sub The newest export of the Custody matter ${MatterName}

  WorkGroup:
    Type: AWS::Athena::WorkGroup
    Properties:
      Name: !Sub custody-${MatterName}
      RecursiveDeleteOption: true
      WorkGroupConfiguration:
        EnforceWorkGroupConfiguration: true
        EngineVersion: {SelectedEngineVersion: Athena engine version 3}
        ResultConfiguration:
          OutputLocation: !Sub s3://${ExportsBucket}/athena/
          ExpectedBucketOwner: !Ref AWS::AccountId
          EncryptionConfiguration: {EncryptionOption: SSE_KMS, KmsKey: !GetAtt DataKey.Arn}
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # From here, make athena writes the template. Edit infra/athena or shared/audit/manifest.

  GlueItemsTable:
    Type: AWS::Glue::Table
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref GlueDatabase
      TableInput:
        Name: items
        TableType: EXTERNAL_TABLE
        Parameters: {EXTERNAL: "TRUE"}
        StorageDescriptor:
          Location: !Sub s3://${ExportsBucket}/latest/items/
          InputFormat: org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
          SerdeInfo: {SerializationLibrary: org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe}
          NumberOfBuckets: -1
          Columns:
            - {Name: item_id, Type: string}
            - {Name: parent_id, Type: string}
            - {Name: root_id, Type: string}
            - {Name: family_id, Type: string}
            - {Name: depth, Type: bigint}
            - {Name: position, Type: bigint}
            - {Name: generation, Type: bigint}
            - {Name: collection, Type: string}
            - {Name: custodian, Type: string}
            - {Name: path, Type: string}
            - {Name: name, Type: string}
            - {Name: file_modified, Type: timestamp}
            - {Name: size, Type: bigint}
            - {Name: sha256, Type: string}
            - {Name: sha1, Type: string}
            - {Name: md5, Type: string}
            - {Name: sha512, Type: string}
            - {Name: media_type, Type: string}
            - {Name: kind, Type: string}
            - {Name: status, Type: string}
            - {Name: exception, Type: string}
            - {Name: detail, Type: string}
            - {Name: integrity, Type: string}
            - {Name: written_off, Type: string}
            - {Name: children, Type: bigint}
            - {Name: children_digest, Type: string}
            - {Name: text_sha256, Type: string}
            - {Name: pages, Type: bigint}
            - {Name: ocr, Type: boolean}
            - {Name: ocr_confidence, Type: bigint}
            - {Name: rendition, Type: boolean}
            - {Name: hidden_content, Type: boolean}
            - {Name: email_from, Type: string}
            - {Name: email_to, Type: string}
            - {Name: email_cc, Type: string}
            - {Name: email_bcc, Type: string}
            - {Name: email_subject, Type: string}
            - {Name: email_sent, Type: timestamp}
            - {Name: email_message_id, Type: string}
            - {Name: email_body_sha256, Type: string}
            - {Name: author, Type: string}
            - {Name: title, Type: string}
            - {Name: created, Type: timestamp}
            - {Name: modified, Type: timestamp}
            - {Name: image_width, Type: bigint}
            - {Name: image_height, Type: bigint}
            - {Name: extractor, Type: string}
            - {Name: file_created, Type: timestamp}
            - {Name: file_accessed, Type: timestamp}
            - {Name: inline, Type: boolean}
            - {Name: password_protected, Type: boolean}
            - {Name: charset, Type: string}
            - {Name: charset_guessed, Type: boolean}
            - {Name: time_zone_assumed, Type: boolean}
            - {Name: email_received, Type: timestamp}
            - {Name: email_in_reply_to, Type: string}
            - {Name: email_references, Type: string}
            - {Name: email_conversation_index, Type: string}
            - {Name: email_folder, Type: string}
            - {Name: last_saved_by, Type: string}
            - {Name: withdrawn, Type: string}
            - {Name: retired, Type: boolean}
            - {Name: part_of, Type: string}
            - {Name: chat_events, Type: bigint}

  GlueEventsTable:
    Type: AWS::Glue::Table
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref GlueDatabase
      TableInput:
        Name: events
        TableType: EXTERNAL_TABLE
        Parameters: {EXTERNAL: "TRUE"}
        StorageDescriptor:
          Location: !Sub s3://${ExportsBucket}/latest/events/
          InputFormat: org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
          SerdeInfo: {SerializationLibrary: org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe}
          NumberOfBuckets: -1
          Columns:
            - {Name: subject, Type: string}
            - {Name: seq, Type: bigint}
            - {Name: log_index, Type: bigint}
            - {Name: class, Type: string}
            - {Name: event_type, Type: string}
            - {Name: event_time, Type: timestamp}
            - {Name: actor, Type: string}
            - {Name: detail, Type: string}
            - {Name: attempts, Type: bigint}
            - {Name: received, Type: timestamp}
            - {Name: stages, Type: string}
            - {Name: collection, Type: string}
            - {Name: path, Type: string}
            - {Name: version, Type: string}
            - {Name: size, Type: bigint}
            - {Name: sha256, Type: string}
            - {Name: status, Type: string}
            - {Name: exception, Type: string}
            - {Name: integrity, Type: string}
            - {Name: data, Type: string}

  ChainOfCustodyQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: chain-of-custody
      Description: "Every event of one item and of the uploaded file that it came out of. Give its id, or COLLECTION/PATH."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        SELECT event_time, subject AS item_id, path, seq, event_type, actor,
          status, integrity, sha256, version, detail, log_index
        FROM events
        WHERE subject IN (
          SELECT id
          FROM items CROSS JOIN UNNEST(ARRAY[item_id, root_id]) AS lineage (id)
          WHERE ? IN (item_id, collection || '/' || path)
        )
        ORDER BY path, subject, seq

  DeadLettersQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: dead-letters
      Description: "Each item, hash list or message that was given up on and has not been retried."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        WITH marked AS (
          SELECT *,
            max(seq) OVER (PARTITION BY subject) AS last_seq,
            max(CASE WHEN event_type = 'dead_lettered' THEN seq END) OVER (PARTITION BY subject) AS dead_seq,
            max(CASE WHEN event_type = 'retried' THEN seq ELSE 0 END) OVER (PARTITION BY subject) AS retried_seq
          FROM events
          WHERE subject IN (SELECT subject FROM events WHERE event_type = 'dead_lettered')
        )
        SELECT dead.class, dead.collection, dead.path, dead.attempts, dead.event_time,
          dead.detail AS last_error, newest.event_type = 'written_off' AS written_off, dead.subject, dead.data
        FROM marked dead
        JOIN marked newest ON newest.subject = dead.subject AND newest.seq = dead.last_seq
        WHERE dead.seq = dead.dead_seq
          AND coalesce(newest.status = 'dead_letter', dead.dead_seq > dead.retried_seq)
        ORDER BY dead.class, dead.collection, dead.path, dead.subject

  DuplicatesQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: duplicates
      Description: "Each item whose bytes occur more than once. Empty and quarantined files are left out."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        SELECT sha256, size, copies, collection, custodian, path, item_id
        FROM (
          SELECT *, count(*) OVER (PARTITION BY sha256) AS copies
          FROM items
          WHERE size > 0 AND sha256 IS NOT NULL AND status NOT IN ('quarantined', 'missing')
        ) counted
        WHERE copies > 1
        ORDER BY copies DESC, sha256, collection, path, item_id

  ExceptionsQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: exceptions
      Description: "Each item that could not be read in full, and why."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        SELECT exception, collection, custodian, path, media_type, size, detail, item_id
        FROM items
        WHERE status = 'exception'
        ORDER BY exception, collection, path, item_id

  FamilyTreeQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: family-tree
      Description: "The family of one item, each parent before its children. Give any member's id, or COLLECTION/PATH."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        SELECT depth, path, kind, status, exception, size, item_id, parent_id
        FROM items
        WHERE family_id IN (SELECT family_id FROM items WHERE ? IN (item_id, collection || '/' || path))
        ORDER BY family_id, path, position, item_id

  IntegrityByCollectionQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: integrity-by-collection
      Description: "How each collection's uploaded files compare with its hash lists. A file counts in one column."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        WITH roots AS (
          SELECT collection, size, written_off,
            CASE status WHEN 'missing' THEN 'missing' WHEN 'quarantined' THEN 'mismatch' ELSE integrity END AS result
          FROM items
          WHERE parent_id IS NULL
        )
        SELECT collection, count(*) AS files, coalesce(sum(size), 0) AS bytes,
          count(*) FILTER (WHERE result = 'matched') AS matched,
          count(*) FILTER (WHERE result = 'mismatch') AS mismatch,
          count(*) FILTER (WHERE result = 'missing') AS missing,
          count(*) FILTER (WHERE result = 'unlisted') AS unlisted,
          count(*) FILTER (WHERE result = 'unverified') AS unverified,
          count(*) FILTER (WHERE result IS NULL) AS unchecked,
          count(written_off) AS of_which_written_off
        FROM roots
        GROUP BY collection
        ORDER BY collection

  InventoryQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: inventory
      Description: "Items and bytes by custodian and type. A container's bytes count again in its children."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        SELECT custodian, kind, media_type, count(*) AS items, coalesce(sum(size), 0) AS bytes,
          count(*) FILTER (WHERE status <> 'extracted') AS not_extracted
        FROM items
        GROUP BY custodian, kind, media_type
        ORDER BY custodian, kind, media_type

  ThroughputByHourQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: throughput-by-hour
      Description: "Outcomes committed and attempts failed in each hour, UTC. An item that was processed again counts again."
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
        SELECT date_trunc('hour', event_time) AS hour_start,
          count(*) FILTER (WHERE event_type = 'committed') AS items,
          coalesce(sum(size) FILTER (WHERE event_type = 'committed'), 0) AS bytes,
          count(*) FILTER (WHERE event_type = 'committed' AND status = 'exception') AS exceptions,
          count(*) FILTER (WHERE event_type = 'failed') AS failed_attempts
        FROM events
        WHERE class = 'item' AND event_type IN ('committed', 'failed')
        GROUP BY 1
        ORDER BY 1

  # End of what make athena writes.

  # ---- Logs

  IngestLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/ingest
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  OcrLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/ocr
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  RedactLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/redact
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  DeadLetterLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/deadletter
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  SweeperLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/sweeper
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  SealerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/sealer
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  LongTaskLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /custody/${MatterName}/longtask
      RetentionInDays: !Ref LogDays
      KmsKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  # ---- Alarms. The Custody namespace is written by shared/backend/metrics.

  AlarmTopic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub custody-${MatterName}-alarms
      KmsMasterKeyId: !GetAtt DataKey.Arn
      Tags: [{Key: custody-matter, Value: !Ref MatterName}]

  AlarmTopicPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref AlarmTopic]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Alarms
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: sns:Publish
            Resource: !Ref AlarmTopic
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sns:Publish
            Resource: !Ref AlarmTopic
            Condition: {Bool: {aws:SecureTransport: "false"}}

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  IngestMemoryFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref IngestLogs
      FilterPattern: '{ $.type = "platform.report" }'
      MetricTransformations:
        - MetricNamespace: !Sub Custody/${MatterName}
          MetricName: IngestMemoryMegabytes
          MetricValue: $.record.metrics.maxMemoryUsedMB

  OcrMemoryFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref OcrLogs
      FilterPattern: '{ $.type = "platform.report" }'
      MetricTransformations:
        - MetricNamespace: !Sub Custody/${MatterName}
          MetricName: ImageMemoryMegabytes
          MetricValue: $.record.metrics.maxMemoryUsedMB

  RedactMemoryFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref RedactLogs
      FilterPattern: '{ $.type = "platform.report" }'
      MetricTransformations:
        - MetricNamespace: !Sub Custody/${MatterName}
          MetricName: ImageMemoryMegabytes
          MetricValue: $.record.metrics.maxMemoryUsedMB

  # An alarm is billed for each metric that it reads, so every function's errors go into one.
  IngestErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref IngestLogs
      FilterPattern: '{ ($.type = "platform.report" && $.record.status != "success") || $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Custody/${MatterName}", MetricName: FunctionErrors, MetricValue: "1"}]

  OcrErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref OcrLogs
      FilterPattern: '{ ($.type = "platform.report" && $.record.status != "success") || $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Custody/${MatterName}", MetricName: FunctionErrors, MetricValue: "1"}]

  RedactErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref RedactLogs
      FilterPattern: '{ ($.type = "platform.report" && $.record.status != "success") || $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Custody/${MatterName}", MetricName: FunctionErrors, MetricValue: "1"}]

  DeadLetterErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref DeadLetterLogs
      FilterPattern: '{ ($.type = "platform.report" && $.record.status != "success") || $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Custody/${MatterName}", MetricName: FunctionErrors, MetricValue: "1"}]

  SweeperErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref SweeperLogs
      FilterPattern: '{ ($.type = "platform.report" && $.record.status != "success") || $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Custody/${MatterName}", MetricName: FunctionErrors, MetricValue: "1"}]

  SealerErrorsFilter:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref SealerLogs
      FilterPattern: '{ ($.type = "platform.report" && $.record.status != "success") || $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Custody/${MatterName}", MetricName: FunctionErrors, MetricValue: "1"}]

  MismatchAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-mismatch
      AlarmDescription: A file differs from its hash list or from an earlier upload, and its collection is halted. See custody status.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Custody
      MetricName: IntegrityMismatch
      Dimensions: [{Name: Matter, Value: !Ref MatterName}]
      Statistic: Sum
      Period: 60

  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-dead-letters
      AlarmDescription: Items are running out of attempts. See custody status, then custody retry.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref AlarmDeadLetterPercent
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: result, Expression: "100 * dead / items"}
        - Id: dead
          ReturnData: false
          MetricStat: {Period: 300, Stat: Sum, Metric: {Namespace: Custody, MetricName: DeadLetters, Dimensions: [{Name: Matter, Value: !Ref MatterName}]}}
        - Id: items
          ReturnData: false
          MetricStat: {Period: 300, Stat: Sum, Metric: {Namespace: Custody, MetricName: Items, Dimensions: [{Name: Matter, Value: !Ref MatterName}]}}

  FreezeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-freeze
      AlarmDescription: A lane is frozen, by its breaker or by hand. See custody status, then custody resume.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: Custody
      MetricName: Frozen
      Dimensions: [{Name: Matter, Value: !Ref MatterName}]
      Statistic: Maximum
      Period: 120

  ThroughputAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-throughput
      AlarmDescription: Work has waited for 15 minutes while few items finished.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      Metrics:
        - {Id: result, Expression: !Sub "IF(waiting > 0 AND FILL(items, 0) < ${AlarmThroughput}, 1, 0)"}
        - Id: waiting
          ReturnData: false
          MetricStat: {Period: 300, Stat: Minimum, Metric: {Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Dimensions: [{Name: QueueName, Value: !GetAtt IngestQueue.QueueName}]}}
        - Id: items
          ReturnData: false
          MetricStat: {Period: 300, Stat: Sum, Metric: {Namespace: Custody, MetricName: Items, Dimensions: [{Name: Matter, Value: !Ref MatterName}]}}

  MemoryAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-memory
      AlarmDescription: A function has used over 90% of its memory. Raise IngestMemory or ImageMemory, or lower ParserMemory.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 90
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: result, Expression: !Sub "MAX([100 * FILL(ingest, 0) / ${IngestMemory}, 100 * FILL(image, 0) / ${ImageMemory}])"}
        - Id: ingest
          ReturnData: false
          MetricStat: {Period: 300, Stat: Maximum, Metric: {Namespace: !Sub "Custody/${MatterName}", MetricName: IngestMemoryMegabytes}}
        - Id: image
          ReturnData: false
          MetricStat: {Period: 300, Stat: Maximum, Metric: {Namespace: !Sub "Custody/${MatterName}", MetricName: ImageMemoryMegabytes}}

  MessageAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-message-age
      AlarmDescription: A message in a lane's queue is over a day old. SQS drops one after 14 days.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 86400
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: result, Expression: MAX(METRICS())}
        - Id: ingest
          ReturnData: false
          MetricStat: {Period: 300, Stat: Maximum, Metric: {Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Dimensions: [{Name: QueueName, Value: !GetAtt IngestQueue.QueueName}]}}
        - Id: ocr
          ReturnData: false
          MetricStat: {Period: 300, Stat: Maximum, Metric: {Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Dimensions: [{Name: QueueName, Value: !GetAtt OcrQueue.QueueName}]}}
        - Id: redact
          ReturnData: false
          MetricStat: {Period: 300, Stat: Maximum, Metric: {Namespace: AWS/SQS, MetricName: ApproximateAgeOfOldestMessage, Dimensions: [{Name: QueueName, Value: !GetAtt RedactQueue.QueueName}]}}

  SealerLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-sealer-lag
      AlarmDescription: Events are waiting over 15 minutes to be sealed. The stream keeps them for 24 hours.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 900000
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref SealerFunction}]
      Statistic: Maximum
      Period: 300

  SealerStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-sealer-stopped
      AlarmDescription: For 15 minutes the sealer has been switched off, or items have finished and nothing has been sealed.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 3
      TreatMissingData: notBreaching
      Metrics:
        - {Id: result, Expression: "IF(FILL(stopped, 0) > 0 OR (FILL(items, 0) > 0 AND FILL(sealed, 0) == 0), 1, 0)"}
        - Id: stopped
          ReturnData: false
          MetricStat: {Period: 300, Stat: Sum, Metric: {Namespace: Custody, MetricName: SealerStopped, Dimensions: [{Name: Matter, Value: !Ref MatterName}]}}
        - Id: items
          ReturnData: false
          MetricStat: {Period: 300, Stat: Sum, Metric: {Namespace: Custody, MetricName: Items, Dimensions: [{Name: Matter, Value: !Ref MatterName}]}}
        - Id: sealed
          ReturnData: false
          MetricStat: {Period: 300, Stat: Sum, Metric: {Namespace: Custody, MetricName: Sealed, Dimensions: [{Name: Matter, Value: !Ref MatterName}]}}

  SweeperSilentAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-sweeper-silent
      AlarmDescription: The sweeper has not run for 15 minutes, so lost work is not being found and no task starts.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 3
      TreatMissingData: breaching
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 300

  FunctionErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub custody-${MatterName}-function-errors
      AlarmDescription: A function has crashed, run out of time or returned an error. See its log group.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: !Sub Custody/${MatterName}
      MetricName: FunctionErrors
      Statistic: Sum
      Period: 300

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardName: !Sub custody-${MatterName}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Items a minute", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
            ["Custody", "Items", "Matter", "${MatterName}"],
            ["Custody", "Exceptions", "Matter", "${MatterName}"],
            ["Custody", "DeadLetters", "Matter", "${MatterName}"],
            ["Custody", "Retries", "Matter", "${MatterName}"],
            ["Custody", "Sealed", "Matter", "${MatterName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Bytes a minute", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
            ["Custody", "Bytes", "Matter", "${MatterName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Integrity", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
            ["Custody", "IntegrityMatched", "Matter", "${MatterName}"],
            ["Custody", "IntegrityMismatch", "Matter", "${MatterName}"],
            ["Custody", "IntegrityUnlisted", "Matter", "${MatterName}"],
            ["Custody", "IntegrityUnverified", "Matter", "${MatterName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Messages waiting", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${IngestQueue.QueueName}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${OcrQueue.QueueName}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${RedactQueue.QueueName}"],
            ["Custody", "DeadLetterDepth", "Matter", "${MatterName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Oldest message, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${IngestQueue.QueueName}"],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${OcrQueue.QueueName}"],
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${RedactQueue.QueueName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Stages, seconds at p95", "region": "${AWS::Region}", "stat": "p95", "period": 60, "metrics": [
            ["Custody", "FetchSeconds", "Matter", "${MatterName}"],
            ["Custody", "HashSeconds", "Matter", "${MatterName}"],
            ["Custody", "ExtractSeconds", "Matter", "${MatterName}"],
            ["Custody", "CommitSeconds", "Matter", "${MatterName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Workers", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${IngestFunction}"],
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${OcrFunction}"],
            ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${RedactFunction}"],
            ["Custody", "Frozen", "Matter", "${MatterName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Function errors", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
            ["AWS/Lambda", "Errors", "FunctionName", "${IngestFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${OcrFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${RedactFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${DeadLetterFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${SweeperFunction}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${SealerFunction}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "The sealer's lag, milliseconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
            ["AWS/Lambda", "IteratorAge", "FunctionName", "${SealerFunction}"]]}}]}

# ---- Outputs

Outputs:
  Matter:
    Description: What to give to --matter.
    Value: !Sub aws://${MatterName}
  EvidenceBucket:
    Description: Where collections go, as COLLECTION/PATH, and their hash lists, as _hashlists/COLLECTION/NAME.
    Value: !Ref EvidenceBucket
  LogBucket:
    Value: !Ref LogBucket
  ExportsBucket:
    Value: !Ref ExportsBucket
  SigningKey:
    Value: !GetAtt SigningKey.Arn
  UploaderPolicy:
    Value: !Ref UploaderPolicy
  OperatorPolicy:
    Value: !Ref OperatorPolicy
  AuditorPolicy:
    Value: !Ref AuditorPolicy
  AlarmTopic:
    Value: !Ref AlarmTopic
  AthenaWorkGroup:
    Value: !Ref WorkGroup
  AthenaDatabase:
    Value: !Ref GlueDatabase
