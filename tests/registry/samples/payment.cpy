000100* One payment, as the settlement team's mainframe exports it.     PAYMENT1
000200 01  PAYMENT.                                                     PAYMENT1
000300     05  PAYMENT-ID          PIC 9(12).                           PAYMENT1
000400     05  STATUS              PIC X VALUE 'O'.                     PAYMENT1
000500         88  IS-OPEN         VALUE 'O' 'P' THRU 'R'.              PAYMENT1
000600     05  FILLER              PIC X(70) VALUE 'KEPT FOR THE DAY. 05PAYMENT1
000700-        ' WHEN IT IS NEEDED'.                                    PAYMENT1
000800     05  PAYER.                                                   PAYMENT1
000900         10  NAME            PIC X(30).                           PAYMENT1
001000D        10  TRACE           PIC X(8).                            PAYMENT1
001100     05  FEE-COUNT           PIC S9(4) COMP.                      PAYMENT1
001200     05  FEES OCCURS 1 TO 5 TIMES                                 PAYMENT1
001300              DEPENDING ON FEE-COUNT.                             PAYMENT1
001400         10  AMO                                                  PAYMENT1
001500-            UNT             PIC S9(7)V99 COMP-3.                 PAYMENT1
